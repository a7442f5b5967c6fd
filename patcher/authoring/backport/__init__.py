"""From a change in upstream's source to a patch for the installed bundle."""
