// Moves the sliders and the wipes' menus that pages.py writes. A picture is fetched when it is first wanted.

function connectSliders(box) {
  const frames = JSON.parse(box.dataset.frames), sliders = [...box.querySelectorAll("input")];
  const place = () => sliders.map((slider) => slider.value).join();
  box.addEventListener("input", async ({ target }) => {
    if (!(place() in frames)) for (const other of sliders) if (other !== target) other.value = other.defaultValue;
    for (const slider of sliders) {
      slider.nextElementSibling.value = slider.ariaValueText = JSON.parse(slider.dataset.labels)[slider.value];
    }
    const wanted = place(), frame = document.createElement("div");
    frame.innerHTML = frames[wanted];
    // The old frame stays until the new one is ready, so that nothing flickers.
    await Promise.allSettled([...frame.querySelectorAll("img")].map((image) => ((image.loading = "eager"), image.decode())));
    if (wanted === place()) box.lastElementChild.replaceWith(frame);
  });
}

function connectMenus(box) {
  box.querySelectorAll("select").forEach((menu, n) => {
    const [image, label] = box.querySelector(".srlib-wipe").children[n].children;
    menu.addEventListener("change", () => {
      label.textContent = menu.selectedOptions[0].text;
      Object.assign(image, { src: menu.value, alt: `${n ? "right" : "left"}: ${label.textContent}` });
    });
  });
}

// A search result's summary is fetched from its page, which browsers forbid for local files.
DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = location.protocol !== "file:";

addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".srlib-sliders").forEach(connectSliders);
  document.querySelectorAll(".srlib-comparison").forEach(connectMenus);
});
