"""`srlib face`."""

from argparse import Namespace

import srlib
from srlib._cli.common import claim, say
from srlib._cli.sheets import can_draw, contact_sheet
from srlib._io.reading import image_files, read_image
from srlib._io.writing import output_format, write_image
from srlib.faces.framing import read_faces
from srlib.hallucination import check_request, hallucinate_with_sources
from srlib.resample import scaled_shape


def run(arguments: Namespace) -> int:
    """Enlarge one face."""
    image, scale = read_image(arguments.input), arguments.scale
    if arguments.box:
        left, top, width, height = arguments.box
        if left + width > image.shape[1] or top + height > image.shape[0]:
            raise ValueError(f"the box reaches outside the picture, which is {image.shape[1]}×{image.shape[0]}")
        image = image[top : top + height, left : left + width]
    check_request(image.shape, scale, arguments.method)
    inputs = {path.resolve() for path in [arguments.input, *image_files(arguments.references)]}
    claim([path for path in (arguments.output, arguments.sheet) if path], inputs, arguments.overwrite)
    output_format(arguments.output, image, scaled_shape(image.shape, scale))
    faces = read_faces(arguments.references, image, scale, skipped=lambda reason: say(f"skipped {reason}"))
    if not faces:
        raise ValueError(f"no face found in {arguments.references}: add frontal photographs, or crop them")
    gallery = srlib.Gallery(reference for _, reference in faces)
    result, chosen = hallucinate_with_sources(image, gallery, scale, arguments.method)
    write_image(arguments.output, result, overwrite=arguments.overwrite)
    if arguments.sheet:
        references = [("bicubic", srlib.upscale(image, scale))]
        for number, candidate in enumerate(chosen, 1):
            name = faces[candidate.index][0]
            references.append((name if can_draw(name) else str(number), candidate.reference))
            if not can_draw(name):
                print(f"{arguments.sheet}: {number} is {name}")
        warps = [(arguments.method, result), *(("warped", c.warped) for c in chosen)]
        write_image(arguments.sheet, contact_sheet([references, warps]), overwrite=arguments.overwrite)
    print(f"{arguments.input} -> {arguments.output} ({result.shape[1]}x{result.shape[0]}, {len(faces)} references)")
    return 0
