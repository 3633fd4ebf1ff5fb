"""Generators of labelled data, one subpackage for each job."""
