"""The container of light curves, its Parquet cache, and cleaning."""
