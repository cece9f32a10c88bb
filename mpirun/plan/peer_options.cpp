#include "mpirun/plan/peer_options.hpp"

#include <array>

namespace minimpi::launcher {
namespace {

constexpr auto all_synonyms = std::to_array<Synonym>({
    // Hosts.
    {"-machine", "FILE", "-f {}"},
    {"-hostlist -machines -machinelist", "LIST", "-hosts {}"},
    {"--nolocal -skip-launch-node", "", "--map-by :NOLOCAL"},
    {"--nooversubscribe", "", "--map-by :NOOVERSUBSCRIBE"},
    // Placement.
    {"-perhost -grr", "N", "-ppn {}"},
    {"--pernode -rr", "", "-ppn 1"},
    {"--npersocket", "N", "--map-by ppr:{}:socket"},
    {"--ppr", "N:PART", "--map-by ppr:{}"},
    {"--bynode", "", "--map-by node"},
    {"--byslot", "", "--map-by slot"},
    {"--bycore", "", "--map-by core"},
    {"--bysocket", "", "--map-by socket"},
    {"--cpus-per-proc --cpus-per-rank", "N", "--map-by :PE={}"},
    {"--use-hwthread-cpus", "", "--map-by :HWTCPUS"},
    {"--mapby", "POLICY", "--map-by {}"},
    {"--rankby", "POLICY", "--rank-by {}"},
    {"-binding", "UNIT", "--bind-to {}"},
    {"--bind-to-core", "", "--bind-to core"},
    {"--bind-to-socket", "", "--bind-to socket"},
    {"--bind-to-none", "", "--bind-to none"},
    {"--cpu-list", "LIST", "--cpu-set {}"},
    {"-rf", "FILE", "--rankfile {}"},
    // Environment.
    {"--set-env", "NAME=VALUE", "-x {}"},
    {"-genvnone", "", "-genvlist ,"},
    {"-envnone", "", "-envlist ,"},
    {"--omca --gomca --pmixmca --gpmixmca", "KEY VALUE", "--mca"},
    {"-am --amca", "FILES", "--tune {}"},
    // Output.
    {"--timestamp-output -prepend-timestamp", "", "--output timestamp"},
    {"--output-directory", "FOLDER", "--output-filename {}"},
    {"-outfile", "FILE", "-outfile-pattern {}"},
    {"-errfile", "FILE", "-errfile-pattern {}"},
    {"--display-map --display-devel-map --display-diffable-map -print-rank-map", "", "--display map"},
    {"--display-allocation --display-devel-allocation", "", "--display allocation"},
    {"-v --verbose -d --debug-devel --debug-daemons", "", "-genv MINIMPI_LOG launch"},
    {"-silent-abort", "", "--quiet"},
    {"-info", "", "--version"},
    // Remote start.
    {"-bootstrap", "KIND", "-launcher {}"},
    {"-bootstrap-exec -rsh", "PROGRAM", "-launcher-exec {}"},
    // What MiniMPI does anyway.
    {"--allow-run-as-root --noprefix --no-app-prefix --novm --do-not-resolve --hetero-nodes --uniform-nodes", "", ""},
    {"--get-stack-traces --report-state-on-timeout --disable-recovery -enable-auto-cleanup -ordered-output", "", ""},
    // Choices inside other launchers.
    {"--leave-session-attached --fwd-mpirun-port --use-regexp --show-progress --no-aggregate-help", "", ""},
    {"-disable-hostname-propagation -enable-hostname-propagation -pmi-port -pmi-aggregate -pmi-noaggregate", "", ""},
    {"--tmpdir --pmix-prefix --app-pmix-prefix --personality -demux -topolib -branch-count -pmi-connect -tree-width",
     "VALUE", ""},
    {"--memory-alloc-kinds --gpu-support", "VALUE", ""},
    {"-v6 -noconf -cleanup -prefork", "", ""},
});

constexpr auto all_refused_options = std::to_array<Refusal>({
    {"-rankmap -order-nodes -cpu-bind --cartofile -cf --slot-list -use-app-topology",
     "Use --rankfile, --map-by or --bind-to"},
    {"--add-host --add-hostfile --max-vm-size -arch -hybrid-hosts", "Name the hosts with -host or -hostfile"},
    {"-soft", "Give one number of ranks with -n"},
    {"-file", "Use --app"},
    {"-gpus-per-proc -g -gpu-subdevs-per-proc", "Set CUDA_VISIBLE_DEVICES from MPI_LOCALRANKID in a wrapper script"},
    {"--unset-env --prepend-env --append-env -envexcl -genvexcl -envuser -genvuser --fwd-environment",
     "Use -x, -genvlist or env"},
    {"-gwdir --set-cwd-to-session-dir", "Give each program -wdir"},
    {"-gpath", "Give each program --path"},
    {"-umask -gumask", "The ranks have the umask of mpirun"},
    {"-s", "Use --stdin RANK, or copy the program to the hosts first"},
    {"--preload-binary --preload-files", "Copy the files to the hosts first, or use a shared folder"},
    {"--launch-agent", "Use --prefix"},
    {"-pmi_args", "Ranks spawn others with MPI_Comm_spawn alone"},
    {"--index-argv-by-rank", "A rank finds its number in OMPI_COMM_WORLD_RANK"},
    {"--stream-buffering", "Put stdbuf before the program"},
    {"--xml --xml-file --parsable --parseable", "Use --tag-output or --output-filename"},
    {"--debug --debugger -tv -gdb -gdba -gdb-args -gdb-ia -idb -tva --xterm --stop-on-exec --stop-in-init "
     "--stop-in-app",
     "Put the debugger before the program, or use --inspect"},
    {"-gtool -gtoolfile -aps -mps", "Put the tool before the program"},
    {"-trace-pt2pt -trace-collectives -trace-imbalance -trace_imbalance -profile", "Use --trace FILE"},
    {"-check_mpi -check-mpi", "Use --check"},
    {"-ilp64", "Build the program with 32-bit integers, or call the large-count functions"},
    {"--debug-daemons-file --display-comm --display-comm-finalize -prot", "Set MINIMPI_LOG"},
    {"--display-topo", "Use lstopo"},
    {"--do-not-launch", "Use --display map,bind with true for the program"},
    {"--report-pid --report-uri --report-events --output-proctable", "Use --list and --inspect"},
    {"--enable-recovery --continuous --max-restarts --with-ft -disable-auto-cleanup -dac "
     "--report-child-jobs-separately",
     "A rank that fails ends its job"},
    {"--initial-errhandler", "Call MPI_Comm_set_errhandler"},
    {"--forward-signals", "SIGUSR1, SIGUSR2 and the signals that end or stop a job always reach the ranks"},
    {"--runtime-options --rtos --spawn-timeout", "For a time limit, use --timeout"},
    {"--dvm --hnp --enable-instant-on-support", "Each mpirun starts its own agents"},
    {"--ompi-server -nameserver",
     "Jobs that start on one host share names; between others, pass the port's name in a file"},
    {"--pset", "Make the group with MPI_Group_incl"},
});

}  // namespace

std::span<const Synonym> synonyms() { return all_synonyms; }
std::span<const Refusal> refused_options() { return all_refused_options; }

}  // namespace minimpi::launcher
