"""Score the detector against labelled flights."""
