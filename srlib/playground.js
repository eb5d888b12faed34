// The playground's two controls that ipywidgets lacks. playground.py says what each is for.

const PIECE = 2 ** 20;

function upload({ model, el }) {
  el.innerHTML = '<button class="jupyter-button widget-button"></button><input type="file" hidden><span role="status"></span>';
  const [button, input, note] = el.children;
  let received, queue = Promise.resolve();
  model.on("msg:custom", () => received?.());

  async function send(file, last) {
    for (let start = 0, complete = false; !complete; start += PIECE) {
      note.textContent = `Sending ${file.name}: ${Math.round((100 * start) / (file.size || 1))}%`;
      const piece = await file.slice(start, start + PIECE).arrayBuffer();
      const late = setTimeout(() => (note.textContent = "Waiting for the kernel. If it has restarted, run this notebook again."), 5000);
      complete = start + PIECE >= file.size;
      await new Promise((resolve) => {
        received = resolve;
        model.send({ name: file.name, start, complete, last }, undefined, [piece]);
      });
      clearTimeout(late);
    }
    note.textContent = "";
  }

  button.textContent = model.get("label");
  button.onclick = () => input.click();
  Object.assign(input, { multiple: model.get("multiple"), accept: "image/*,.heic,.heif,.avif,.tif,.tiff" });
  input.onchange = () => {
    [...input.files].forEach((file, n, all) => {
      const failed = (error) => (note.textContent = `${file.name}: ${error.message}`);
      queue = queue.then(() => send(file, n === all.length - 1)).catch(failed);
    });
    input.value = ""; // so that the same file can be chosen again
  };
}

function overview({ model, el }) {
  el.innerHTML = `<div class="srlib-overview" tabindex="0" title="Click, drag or use the arrow keys to move the crop">
    <img alt="The whole picture, with the crop marked" draggable="false"><div></div></div>`;
  const frame = el.firstChild, [picture, mark] = frame.children;
  let centre;

  function move(to) {
    const extent = model.get("extent");
    centre = to.map((share, axis) => Math.min(Math.max(share, extent[axis] / 2), 1 - extent[axis] / 2));
    const [top, left, height, width] = [...centre, ...extent].map((share) => `${100 * share}%`);
    Object.assign(mark.style, { top, left, height, width });
  }
  function follow(event) {
    const box = picture.getBoundingClientRect();
    move([(event.clientY - box.top) / box.height, (event.clientX - box.left) / box.width]);
  }
  function save() {
    model.set("centre", centre);
    model.save_changes();
  }
  function draw() {
    picture.src = model.get("picture");
    move(model.get("centre"));
  }

  picture.onload = () => frame.style.setProperty("--shape", picture.naturalWidth / picture.naturalHeight);
  frame.onpointerdown = (event) => (frame.setPointerCapture(event.pointerId), follow(event));
  frame.onpointermove = (event) => frame.hasPointerCapture(event.pointerId) && follow(event);
  frame.onlostpointercapture = save;
  frame.onkeydown = (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    move(centre.map((share, axis) => share + (step[axis] * model.get("extent")[axis]) / 2));
    frame.onkeyup = save;
  };
  frame.dataset.lmSuppressShortcuts = true; // JupyterLab would take the arrow keys
  for (const name of ["picture", "centre", "extent"]) model.on(`change:${name}`, draw);
  draw();
}

export default { render: (context) => (context.model.get("label") ? upload : overview)(context) };
