"""Settings and inputs to result folders. The public names are listed in `partsight`."""
