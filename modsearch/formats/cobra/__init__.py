"""CoBRA's module sets, tasks and assemblies, as Timor uses them."""
