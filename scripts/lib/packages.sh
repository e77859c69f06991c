# shellcheck shell=bash
#
# Installs what the machine lacks.  Each check is for a capability rather than
# a package, so a machine that has everything needs neither apt nor a network.

missing_packages=()

# want PACKAGE CHECK...: notes PACKAGE as missing unless CHECK succeeds.
want() {
	"${@:2}" &>/dev/null || missing_packages+=("$1")
}

install_wanted() {
	local sudo=()

	((${#missing_packages[@]} > 0)) || return 0
	has apt-get || die "install the equivalent of: ${missing_packages[*]}"
	if ((EUID != 0)); then
		has sudo || die "as root, run: scripts/lib/apt-install ${missing_packages[*]}"
		sudo=(sudo)
	fi
	say "Installing ${missing_packages[*]}"
	"${sudo[@]}" scripts/lib/apt-install "${missing_packages[@]}"
	missing_packages=()
}

# has_pg_file OPTION FILE: is FILE in the directory that pg_config OPTION names?
has_pg_file() {
	test -e "$("$PG_CONFIG" "$1")/$2"
}

has_pgtap() {
	has_pg_file --sharedir extension/pgtap.control
}

# Prints where the TAP modules are.  Those of another version work too.
find_tap_modules() {
	local libdir

	for libdir in "$("$PG_CONFIG" --pkglibdir)" /usr/lib/postgresql/*/lib; do
		if [[ -e $libdir/pgxs/src/test/perl/PostgreSQL/Test/Cluster.pm ]]; then
			echo "$libdir/pgxs/src/test/perl"
			return
		fi
	done
	return 1
}

# Can apt add to this PostgreSQL?  It cannot to one built or unpacked elsewhere.
postgres_is_packaged() {
	local bindir

	bindir=$("$PG_CONFIG" --bindir 2>/dev/null) || return 0
	[[ $bindir == /usr/lib/postgresql/* ]]
}

# Sets PG_CONFIG and pg_major, to the distribution's PostgreSQL if there is none.
choose_postgres() {
	local version

	[[ ${PG_CONFIG:=pg_config} == pg_config ]] || has "$PG_CONFIG" || die "cannot run $PG_CONFIG"
	if version=$("$PG_CONFIG" --version 2>/dev/null); then
		version=${version#PostgreSQL }
	else
		want postgresql-common test -x /usr/share/postgresql-common/supported-versions
		install_wanted
		version=$(/usr/share/postgresql-common/supported-versions | tail -n 1)
	fi
	pg_major=${version%%[!0-9]*}
	((pg_major >= 15)) || die "gpuq6 needs PostgreSQL 15 or later, not $pg_major; set PG_CONFIG"
}

# What it takes to build gpuq6 and run a server.
want_postgres() {
	choose_postgres
	want make has make
	want gcc has gcc
	want libc6-dev test -e /usr/include/stdio.h
	want util-linux hash flock setpriv
	if postgres_is_packaged; then
		want "postgresql-$pg_major" has_pg_file --bindir postgres
		want "postgresql-server-dev-$pg_major" has_pg_file --includedir-server postgres.h
	fi
}

want_test_drivers() {
	if postgres_is_packaged; then
		want "postgresql-$pg_major-pgtap" has_pgtap
		want libtap-parser-sourcehandler-pgtap-perl has pg_prove
		want libipc-run-perl perl -MIPC::Run -e 1
	fi
}

# need_pypi PROGRAM PACKAGE: puts PROGRAM on the PATH, through a venv if need be.
need_pypi() {
	local venv=$PWD/build/venv

	[[ $PATH == *"$venv/bin"* ]] || PATH=$PATH:$venv/bin
	has "$1" && return
	if [[ ! -x $venv/bin/pip ]]; then
		want python3-venv python3 -c 'import ensurepip'
		install_wanted
		python3 -m venv "$venv"
	fi
	say "Installing $2 from PyPI into build/venv"
	"$venv/bin/pip" install --quiet --disable-pip-version-check "$2"
}
