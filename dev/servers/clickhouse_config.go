package servers

import (
	"fmt"
	"html"
	"strings"
)

// listenForever turns `clickhouse local` into a server.
const listenForever = "SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; " +
	"SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null"

const serverConfig = `<clickhouse>
  <path>%s/</path>
  <users_config>%s</users_config>
  <listen_host>127.0.0.1</listen_host>
  <tcp_port>%d</tcp_port>
  <http_port>%d</http_port>
  <remote_servers><itself><shard><replica><host>127.0.0.1</host><port>%[3]d</port></replica></shard></itself></remote_servers>
  <max_connections>1024</max_connections>
  <access_control_improvements><table_engines_require_grant>false</table_engines_require_grant></access_control_improvements>
</clickhouse>`

// The embedded build runs listenForever as "default" with no password, so that
// account has no other privileges.
const usersConfig = `<clickhouse>
  <profiles><default/><auditor><readonly>1</readonly></auditor></profiles>
  <users>
    <default>
      <password/>
      <grants><query>GRANT SYSTEM LISTEN ON *.*</query><query>GRANT SELECT ON system.numbers</query></grants>
    </default>
    <%[1]s>
      <password>%[2]s</password>
      <access_management>1</access_management>
      <named_collection_control>1</named_collection_control>
    </%[1]s>
%[3]s  </users>
</clickhouse>`

const accountConfig = `    <%[1]s><password>%[2]s</password><profile>%[5]s</profile><grants><query>GRANT %[3]s ON %[4]s*.*</query>%[6]s</grants></%[1]s>
`

const restrictedConfig = `    <%[1]s>
      <password>%[2]s</password>
      <databases><%[3]s><fcc_result_latency><filter>legacy_result_id &lt;= 1</filter></fcc_result_latency></%[3]s></databases>
    </%[1]s>
`

func (c *ClickHouse) writeConfig(workDir *workspace, nativePort, httpPort int) error {
	var accounts strings.Builder
	for privileges, account := range c.accounts {
		var systemGrant string
		if privileges == ClickHouseMigrator {
			systemGrant = "<query>GRANT SELECT ON system.mutations</query>"
		}
		fmt.Fprintf(&accounts, accountConfig, account.User, account.Password, privileges, namePrefix, "default", systemGrant)
	}
	fmt.Fprintf(&accounts, accountConfig, c.Auditor.User, c.Auditor.Password, ReadOnly, namePrefix, "auditor", "")
	fmt.Fprintf(&accounts, restrictedConfig, c.Restricted.User, c.Restricted.Password, c.Restricted.Database)
	if err := workDir.writeFile("users.xml", fmt.Sprintf(usersConfig, c.Admin.User, c.Admin.Password, &accounts)); err != nil {
		return err
	}
	return workDir.writeFile("config.xml", fmt.Sprintf(serverConfig,
		html.EscapeString(workDir.joinPath("data")), html.EscapeString(workDir.joinPath("users.xml")), nativePort, httpPort))
}
