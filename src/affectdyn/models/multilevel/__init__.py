"""Multilevel models: what the user asks for, the data as it enters, and the equations that follow."""
