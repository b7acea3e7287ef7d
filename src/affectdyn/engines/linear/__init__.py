"""The filter and the searches behind discounting, VAR and VARMAX models."""
