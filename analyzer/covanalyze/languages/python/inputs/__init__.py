"""What a row may choose: the function to call, and the types and factories of its inputs.

An annotation is read by `annotations`. Where that leaves a choice, `origins` and `uses` gather
hints, `candidates` ranks them, and `inference` puts the answer together.
"""
