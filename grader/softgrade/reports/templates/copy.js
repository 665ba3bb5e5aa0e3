// Each line for adjustments.csv has a button beside it.
for (const button of document.querySelectorAll(".offer button")) {
  button.addEventListener("click", async () => {
    const line = button.previousElementSibling;
    getSelection().selectAllChildren(line);
    try {
      await navigator.clipboard.writeText(`${line.textContent}\n`);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Press Ctrl+C";
    }
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
}
