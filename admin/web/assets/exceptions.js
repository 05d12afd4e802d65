import { minute } from "./calendar.js";
import { byId } from "./dom.js";
import { NONE, sentenceCase } from "./format.js";
import { PagedTable } from "./table.js";

const TYPES = { LEFT_OUT: "Excluded", DIFFERENCE_ACCEPTED: "Difference accepted" };

const signed = (signature) => (signature ? `${signature.reason} (${signature.by}, ${minute(signature.at)})` : NONE);

export const exceptionList = new PagedTable(byId("exceptions"), {
  name: "exceptions",
  path: "/exceptions",
  whenEmpty: () => "There are none. An administrator can exclude a row, or accept its difference from the source.",
  columns: [
    { title: "Kind", cell: (exception) => sentenceCase(exception.kind) },
    { title: "Result id", cell: (exception) => exception.resultId },
    { title: "Effect", cell: (exception) => (exception.withdrawn ? "None: withdrawn" : TYPES[exception.type]) },
    { title: "What was wrong", cell: (exception) => exception.detail || NONE, style: "prose" },
    { title: "Added", cell: (exception) => signed(exception.added), style: "prose" },
    { title: "Withdrawn", cell: (exception) => signed(exception.withdrawn), style: "prose" },
  ],
});
