"""Both papers' experiments: what to run, under which protocol, and the tables, figures and claims that follow."""
