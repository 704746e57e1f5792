"""The test specification as xlsx, CSV or TSV, and reading such tables back."""
