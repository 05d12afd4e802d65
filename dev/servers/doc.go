// Package servers runs real MySQL, ClickHouse and H2 servers for development
// and tests, on free loopback ports and in temporary directories. A server never
// outlives its parent process. Missing programs are installed on first use,
// without root. Nothing here is linked into fccimport.
//
// Environment variables select the servers:
//
//	FCC_TEST_MYSQL                8.4 (default), 9, 8.0, 5.7 or mariadb
//	FCC_TEST_CHARSET              of source databases: utf8mb4 (default), utf8mb3 or latin1
//	FCC_TEST_CLICKHOUSE_PROTOCOL  of the returned URLs: native (default) or http
//	FCC_TEST_H2_JAR               an H2 jar to use instead of Debian's
//	FCC_DEV_CACHE                 where programs are installed
package servers
