"""`stomata doctor`: tries everything that the daemon depends on, and says how to mend what fails."""
