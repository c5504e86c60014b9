"""The muscle-driven arm, after Stanev and Moustakas, J. Biomech. 85 (2019) 101-107."""
