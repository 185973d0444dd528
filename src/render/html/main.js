// Draws the page that the data asks for.

const pageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
/** @type {Record<string, (data: any) => Node[]>} */
const pages = { report: overviewPage, rejit: overviewPage, diff: diffPage, batch: batchPage };
document.body.append(...pages[pageData.view](pageData), el("footer", { class: "note" }, `clrtrace ${pageData.version}`));
