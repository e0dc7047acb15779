"""The recipe of the shipped model: which data, how weighed, and with which settings."""
