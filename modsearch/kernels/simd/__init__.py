"""The SIMD vector type, and algebra on it."""
