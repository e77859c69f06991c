# shellcheck shell=bash
#
# A throwaway cluster, reachable only through a socket in a private directory.

unprivileged() {
	scripts/lib/unprivileged "$@"
}

# Gives files to the user that unprivileged runs as.
hand_over() {
	((EUID != 0)) || chown -R nobody: "$@"
}

# Makes $scratch, which goes away on exit along with every server started in it.
make_scratch() {
	scratch=$(realpath "$(mktemp -d -t gpuq6.XXXXXX)")
	trap remove_scratch EXIT
	chmod 755 "$scratch"

	# No libpq variable of the caller's may lead to another server.
	# shellcheck disable=SC2046
	unset $(compgen -e | grep '^PG[A-Z]')
	export PGHOST=$scratch/cluster PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
	export PGDATA=$PGHOST/data
	server_log=$PGHOST/server.log
	mkdir -m 700 "$PGHOST"
	hand_over "$PGHOST"
}

remove_scratch() {
	local pidfile

	trap '' INT TERM HUP PIPE
	set +e
	# A data directory elsewhere is meant to be used again.
	if [[ $PGDATA != "$scratch"/* && -e $server_log ]]; then
		unprivileged pg_ctl stop --silent --timeout=600
	fi
	find "$scratch" -name postmaster.pid | while read -r pidfile; do
		unprivileged pg_ctl stop --silent --mode=immediate --pgdata="${pidfile%/*}"
	done
	rm -rf "$scratch"
}

# start_cluster [NAME=VALUE...]: starts the server in $PGDATA with these settings.
start_cluster() {
	local settings=("listen_addresses=" "unix_socket_directories=$PGHOST" fsync=off "$@")

	if [[ ! -e $PGDATA/PG_VERSION ]]; then
		unprivileged initdb --no-sync --auth=trust --username="$PGUSER" --locale=C --encoding=UTF8 >/dev/null
	fi
	printf '%s\n' "${settings[@]}" | sed "s/=\(.*\)/ = '\1'/" | unprivileged tee "$PGDATA/postgresql.conf" >/dev/null
	unprivileged pg_ctl start --silent --log="$server_log" || die "$(cat "$server_log")"
}

# sql STATEMENT...: runs each in one connection and prints bare rows.
sql() {
	psql --no-psqlrc --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1 "${@/#/--command=}"
}

# status COLUMN: that column of gpuq6_status, once the engine has tried to start.
status() {
	sql "SELECT $1 FROM gpuq6_status"
}

create_extension() {
	sql 'SET client_min_messages = warning' 'DROP EXTENSION IF EXISTS gpuq6' 'CREATE EXTENSION gpuq6'
}

engine_is_ready() {
	[[ $(status state) == ready ]]
}

# Sets $device to auto if a GPU is usable, or else moves the engine to the cpu device.
choose_device() {
	device=auto
	engine_is_ready && return
	say "No usable GPU: $(status reason)"
	device=cpu
	sql "LOAD 'gpuq6'" "ALTER SYSTEM SET gpuq6.device = $device" 'SELECT pg_reload_conf()' >/dev/null
	engine_is_ready || die "the cpu device does not start: $(status reason)"$'\n'"$(tail "$server_log")"
}
