// Reads a JSON list of Oracle statements, and prints the list of each one's syntax errors.
const { antlr4tsSQL, SQLDialect } = require("antlr4ts-sql");

const grammar = new antlr4tsSQL(SQLDialect.PLSQL);
const statements = JSON.parse(require("node:fs").readFileSync(0, "utf8"));

console.log(JSON.stringify(statements.map((statement) => {
  const errors = [];
  const listener = { syntaxError: (_, __, line, column, message) => errors.push(`${line}:${column} ${message.slice(0, 120)}`) };
  grammar.getParser(grammar.getTokens(statement + ";", [listener]), [listener]).sql_script();
  return errors;
})));
