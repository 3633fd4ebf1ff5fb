"""Cameras, motion controllers, and simulated ones to try them on."""
