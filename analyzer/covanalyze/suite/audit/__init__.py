"""`audit`: measuring the user's own tests, and designing the rows that they lack."""
