"""One file per coverage criterion: a function's decisions in, goals out."""
