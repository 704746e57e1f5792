"""The project's files, found, read and indexed: packages, imports, annotations and settings."""
