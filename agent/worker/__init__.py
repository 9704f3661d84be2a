"""Whatever can hang runs in one child process, which the daemon can kill."""
