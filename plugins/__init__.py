"""All input and output: the judge, the front ends, the store and the command line."""
