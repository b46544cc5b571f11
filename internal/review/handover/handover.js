// The file works without this script, as in a phone's preview of an attachment. With it, a clip waits behind its still,
// and plays from a blob: Safari asks for ranges of a video, which a data address cannot give.

document.documentElement.classList.add("scripted");

/** @param {Element} element an image or a source, with a data address */
function blobAddressOf(element) {
	const [heading, base64] = (element.getAttribute("src") ?? "").split(";base64,");
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
	return URL.createObjectURL(new Blob([bytes], { type: heading.slice("data:".length) }));
}

// Only the clips near the screen are held twice.
const nearScreen = new IntersectionObserver(
	(entries) => {
		for (const { target: video, isIntersecting } of entries) {
			const held = video.getAttribute("src");
			if (isIntersecting && !held) {
				video.poster = video.parentElement.querySelector("img").src;
				video.src = blobAddressOf(video.querySelector("source"));
			} else if (!isIntersecting && held && video.paused) {
				video.removeAttribute("src");
				video.load();
				URL.revokeObjectURL(held);
			}
		}
	},
	{ rootMargin: "100% 0px" },
);
for (const video of document.querySelectorAll("video")) nearScreen.observe(video);

for (const button of document.querySelectorAll("button")) {
	button.addEventListener("click", () => {
		const link = document.createElement("a");
		link.href = blobAddressOf(button.closest("figure").querySelector(button.dataset.save));
		link.download = button.dataset.name;
		link.click();
	});
}
