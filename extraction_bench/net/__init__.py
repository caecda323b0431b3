"""HTTP: kept-alive connections, proxies, whole-call deadlines, pinned downloads."""
