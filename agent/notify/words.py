"""What a phone says of each alert: a headline, and what to do where the alert's own message does not say."""

_SEE_LOG = "Restart the device. If it comes back, report it with the output of `journalctl -u stomata`."

ABOUT: dict[str, tuple[str, str]] = {
    "camera_fault": ("The microscope gives no picture", "Check its cable, then unplug it and plug it in again."),
    "model_fault": ("Pictures cannot be analysed", "Restart the device. If that fails, run `sudo stomata doctor`."),
    "pipeline_fault": ("A reading was lost", _SEE_LOG),
    "internal_fault": ("A part of the program failed", _SEE_LOG),
    "lamp_stuck": ("The lamp will not go off", "Unplug the lamp, since its light keeps stomata open."),
    "provider_fallback": ("The model runs in a fall-back", "Measuring goes on. Run `sudo stomata doctor`."),
    "leaf_moved": ("The leaf has moved", "Check the clip and the focus, then press Leaf changed on the page."),
    "page_unavailable": ("The page cannot be served", "Give it a free port under [web] in the config."),
    "disk_low": ("The disk is nearly full", "Free some space, or move old pictures off the device."),
    "storage_fault": ("Readings cannot be stored", "Free some space. If there is room, replace the card."),
    "clock_untrusted": ("The clock is wrong", "Connect the device to a network with a time server."),
    "history_damaged": ("The history was damaged", "Restore a backup, and consider replacing the card."),
    "notify_fault": ("Notifications are not getting through", "Check the network, and the addresses in Settings."),
    "settings_undone": ("New settings were undone", "Measuring goes on with the settings from before."),
    "test_alert": ("Test alert", "There is nothing to do."),
    "no_reading": ("No usable readings", ""),
    "trust_lost": ("Advice has stopped", "Check the leaf and the focus on the page."),
    "cannot_earn_trust": ("Advice cannot begin", "The page says what is missing."),
    "leaf_unresponsive": ("The leaf does not respond to light", ""),
    "decline": ("Stomata open less than they did", ""),
    "duplicate_device": ("Two devices have one name", ""),
    "check_irrigation": ("Check irrigation", ""),
    "daytime_closure": ("Stomata are closed in daylight", ""),
    "no_climate": ("A sensor is silent", "Check its power and its link to the broker."),
    "ready_to_advise": ("Ready to advise", ""),
}
