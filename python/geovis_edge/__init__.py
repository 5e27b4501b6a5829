"""Who does what, to which object, from when to when."""
