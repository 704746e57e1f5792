"""The data classes of frameworks, known by the names that the source uses.

`provider.py` recognises them. Each framework has a file with a subclass of `base.FrameworkModel`.
"""
