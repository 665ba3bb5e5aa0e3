"""Holds what is asked: the checks, their cases, and the probes that tell mistakes apart."""
