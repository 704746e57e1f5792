"""Values and rows as Python source text. The test file around them is made in `render/`."""
