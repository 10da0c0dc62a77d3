#!/bin/sh
# Gitea reads its settings from a file, so write one for this database, port and folder.
mkdir -p "$WORK"
cat > "$WORK/app.ini" <<END
# Containers run the tests as root.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $PORT
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = $DB
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
END
exec gitea --work-path "$WORK" --config "$WORK/app.ini" "$@"
