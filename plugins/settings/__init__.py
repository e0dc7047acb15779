"""Settings, from flags, the environment and the settings file.

To add a setting, give its section a field: its flag, variable, key and help follow from that.
To add a section, derive it from `values.Options` and list it in `loading.SECTIONS`.
"""
