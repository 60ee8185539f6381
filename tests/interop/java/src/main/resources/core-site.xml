<!-- FsShell, a peer in the benchmarks, will not start without this file. -->
<configuration/>
