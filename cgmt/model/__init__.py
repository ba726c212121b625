"""What a problem is made of: losses, attacks, noise laws and populations. Theory and training share only these."""
