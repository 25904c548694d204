# shellcheck shell=bash disable=SC2154
# For the launchers to read. They set root, name, module and jar, and define the test stale.
if stale; then
  (
    # Several terminals may start at once; one builds and the others wait for it.
    mkdir -p "$root/.build"
    exec 9>"$root/.build/lock"
    if command -v flock >/dev/null; then
      flock 9
    elif command -v perl >/dev/null; then
      # macOS has no flock command. The lock outlasts perl, since this shell keeps the file open.
      perl -e 'flock(STDOUT, 2)' >&9
    fi
    stale || exit 0
    if ! command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac" >/dev/null; then
      echo "$name: cannot find javac; install a JDK, 17 or later, or set JAVA_HOME to one" >&2
      exit 1
    fi
    echo "$name: building; the first time takes a minute or two" >&2
    cd "$root"
    if ! ./mvnw -B -q -Dmaven.test.skip -pl "$module" -am package >.build/log 2>&1 </dev/null; then
      tail -n 30 .build/log >&2
      echo "$name: the build failed; all its output is in $root/.build/log" >&2
      exit 1
    fi
    touch "$jar"
  )
  # In bash 3.2, set -e passes over a subshell that fails.
  # shellcheck disable=SC2181
  [ $? = 0 ] || exit 1
fi
