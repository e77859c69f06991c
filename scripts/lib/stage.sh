# shellcheck shell=bash
#
# Builds gpuq6 and installs it into a private image of the PostgreSQL
# installation.  PostgreSQL finds its files relative to its executables, so
# those are copied and the rest is linked.

# Runs make for the chosen PostgreSQL, even if it names a compiler that we lack.
pg_make() {
	local compiler variables=("PG_CONFIG=$PG_CONFIG")

	read -r compiler _ < <("$PG_CONFIG" --cc)
	has "$compiler" || variables+=(CC=gcc
		"CFLAGS=-O2 -g -Wall -fPIC -fwrapv -fno-strict-aliasing -idirafter $PWD/scripts/lib/conda ${COPT:-}")
	make --silent --no-print-directory "${variables[@]}" "$@"
}

# Objects made for one PostgreSQL look up to date to another, hence the stamp.
build() {
	local stamp=build/pg_config.txt options=("--jobs=$(nproc)")

	if ! "$PG_CONFIG" | cmp --silent - "$stamp"; then
		options+=(--always-make)
		rm -f "$stamp"
	fi
	pg_make "${options[@]}" "$@"
	"$PG_CONFIG" >"$stamp"
}

# mirror_postgres ROOT
mirror_postgres() {
	local root=$1 bindir dirs dir programs

	bindir=$("$PG_CONFIG" --bindir)
	mapfile -t dirs < <("$PG_CONFIG" --bindir --pkglibdir --sharedir)
	for dir in "${dirs[@]}"; do
		mkdir -p "$root$dir"
		cp --recursive --symbolic-link --force "$dir/." "$root$dir"
	done
	find "$root" -type l -name 'gpuq6*' -delete
	programs=("$root$bindir"/{postgres,initdb,pg_ctl,psql,pg_config})
	cp --remove-destination "${programs[@]#"$root"}" "$root$bindir"

	# conda's executables hold absolute paths instead, padded for rewriting.
	if [[ $("$root$bindir/pg_config" --pkglibdir) != "$root"/* ]]; then
		for dir in "${dirs[@]}"; do
			perl -0777 -pi -s -e 'my $n = length $root; s/\Q$dir\E\0{$n}(?=\0)/$root$dir/g' \
				-- -root="$root" -dir="$dir" "${programs[@]}"
		done
	fi
}

# stage TARGET...: makes the targets, installs gpuq6 under $scratch, and
# puts the staged programs first on the PATH.
stage() {
	local root=${scratch:?}/root

	say "Building gpuq6 for $("$PG_CONFIG" --version)"
	mirror_postgres "$root"
	mkdir -p build
	(
		flock 9
		build "$@"
		pg_make install DESTDIR="$root"
	) 9<.
	PATH=$root$("$PG_CONFIG" --bindir):$PATH
	PG_CONFIG=$(command -v pg_config)
}
