"""One module for each file format. Import the one that you need."""
