# shellcheck shell=bash
# Three hosts made of network namespaces, each with a real sshd, and a job on them.
# Sourced by `run`, inside namespaces of its own and in a scratch folder.

hosts=(ash birch cedar)

fail() {
    echo "FAILED: $*"
    tail -n 30 job.out job.err
    exit 1
}

# eventually SECONDS COMMAND...
eventually() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS <= deadline)) || return 1
        sleep 0.05
    done
}

# on HOST COMMAND...
on() { nsenter --net="/run/netns/$1" --uts="/run/uts-$1" "${@:2}"; }

# add_network NAME PREFIX/BITS...
# Joins an interface NAME of every host to one switch. The addresses are each PREFIX followed by 1, 2 and 3.
add_network() {
    local name=$1 number=0 host subnet
    ip link add "$name" up type bridge
    for host in "${hosts[@]}"; do
        number=$((number + 1))
        ip link add "$name-$host" up master "$name" type veth peer name "$name" netns "$host"
        for subnet in "${@:2}"; do
            local flags=()
            [[ $subnet != *:* ]] || flags=(nodad)
            ip -n "$host" address add "${subnet%/*}$number/${subnet#*/}" dev "$name" "${flags[@]}"
        done
        ip -n "$host" link set "$name" up
    done
}

# Makes the hosts, with no network yet.
make_hosts() {
    local host
    mount -t tmpfs tmpfs /run
    for host in "${hosts[@]}"; do
        ip netns add "$host"
        ip -n "$host" link set lo up
        touch "/run/uts-$host"
        unshare --uts="/run/uts-$host" hostname "$host"
    done
}

# start_cluster PREFIX/BITS...
# Makes the hosts and their network `lan`. ssh uses the first prefix.
start_cluster() {
    local number=0 host
    make_hosts
    mkdir /run/sshd bin
    ssh-keygen -q -t ed25519 -N '' -f key
    printf '#!/bin/sh\nexec %q -F %q "$@"\n' "$(command -v ssh)" "$PWD/ssh_config" >bin/ssh
    chmod +x bin/ssh
    PATH=$PWD/bin:$PATH
    echo "* $(cat key.pub)" >known_hosts
    for host in "${hosts[@]}"; do
        number=$((number + 1))
        cat >>ssh_config <<END
Host $host
    HostName ${1%/*}$number
    IdentityFile $PWD/key
    UserKnownHostsFile $PWD/known_hosts
    KexAlgorithms curve25519-sha256
END
        on "$host" /usr/sbin/sshd -f /dev/null -h "$PWD/key" -o "AuthorizedKeysFile $PWD/key.pub" \
            -o 'StrictModes no' -o 'PidFile none' -o "SetEnv HOME=$PWD"
        on "$host" nft -f - <<END
table inet faults {
    chain in {}
    chain all_in { type filter hook input priority 0; tcp sport 22 accept; tcp dport 22 accept; jump in; }
    chain out { type nat hook postrouting priority 0; }
}
END
    done
    add_network lan "$@"
}

# drop HOST MATCH: HOST silently drops the incoming packets that match, other than ssh's, until `heal HOST`.
drop() { on "$1" nft add rule inet faults in "$2" drop; }
heal() { on "$1" nft flush chain inet faults in; }

# Resets the connections of HOST's ranks, and prints them.
reset_connections() { on "$1" ss --kill --tcp --no-header 'sport != :22 and dport != :22' 2>/dev/null; }

# The addresses at which processes other than sshd listen on HOST.
listening_addresses() {
    on "$1" ss --listening --tcp --numeric --no-header 'sport != :22' | awk '{ sub(/:[0-9]+$/, "", $4); print $4 }' |
        LC_ALL=C sort -u | xargs
}

# bytes_sent HOST INTERFACE
# shellcheck disable=SC2016 # the dollars are awk's
bytes_sent() { on "$1" awk -v name="$2:" '$1 == name { print $10 }' /proc/net/dev; }

# has_sent HOST INTERFACE BYTES
has_sent() { (($(bytes_sent "$1" "$2") >= $3)); }

# carries HOST INTERFACE: waits for far more traffic than ssh and handshakes make.
carries() { eventually 30 has_sent "$1" "$2" $(($(bytes_sent "$1" "$2") + 20000000)); }

# start_job [MPIRUN OPTION...]: four ranks of `traffic`, of which ranks 1 and 2 share birch.
start_job() {
    rm -f stop
    # The background job may open them only after they have been looked at.
    : >job.out 2>job.err
    on ash "${mpirun:?}" --host ash:1,birch:2,cedar:1 -n 4 "$@" "${traffic:?}" "$PWD/stop" >job.out 2>job.err &
    job=$!
}

rank_pids() { awk '$1 == "rank" { print $4 }' job.out; }
pid_of_rank() { awk -v rank="$1" '$1 == "rank" && $2 == rank { print $4 }' job.out; }
job_ended() { ! kill -0 "$job" 2>/dev/null; }
all_ranks_up() { (($(rank_pids | wc -l) == 4)); }
started_or_ended() { all_ranks_up || job_ended; }
no_rank_left() { ! grep -qsE '^[0-9]+ \(traffic\) [^Z]' /proc/[0-9]*/stat; }

await_traffic() {
    { eventually 40 started_or_ended && all_ranks_up; } || fail "the ranks did not all reach each other"
}

finish_job() {
    touch stop
    eventually 40 job_ended || fail "the job hangs"
    wait "$job" || fail "the job ended with status $?"
    [[ ! -s job.err ]] || fail "the job complained"
    grep rounds job.out || fail "the job did not get to its end"
}

# expect_failure PATTERN...: the job ends by itself, says each of these, and leaves no rank on any host.
expect_failure() {
    local pattern
    eventually 25 job_ended || fail "the job hangs"
    ! wait "$job" || fail "the job ended with status 0"
    for pattern; do
        grep -qE "$pattern" job.err || fail "the report lacks /$pattern/"
    done
    eventually 15 no_rank_left || fail "ranks are left running"
    cat job.err
}
