"""One module for each way of choosing the regime. Each turns a model and a sample into estimates."""
