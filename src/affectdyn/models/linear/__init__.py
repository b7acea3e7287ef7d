"""Linear models of scores that respond to inputs: discounting, VAR and VARMAX."""
