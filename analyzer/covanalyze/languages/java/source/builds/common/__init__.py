"""What Maven and Gradle share: coordinates, versions and the stores of downloaded files."""
