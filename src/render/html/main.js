// Draws the page that the data asks for.

const pageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
document.body.append(...pages[pageData.view](pageData), el("footer", { class: "note" }, `clrtrace ${pageData.version}`));
address.restore();
