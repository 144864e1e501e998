const $ = (id) => document.getElementById(id);
let socket;

// append takes a string as text, never as markup.
function show(list, ...parts) {
  const item = document.createElement("li");
  item.append(...parts);
  list.append(item);
  if (list.children.length > 200) list.firstChild.remove();
  list.scrollTop = list.scrollHeight;
}

function setJoined(joined, status) {
  $("join").hidden = joined;
  $("say").hidden = !joined;
  $("status").textContent = status;
  $(joined ? "text" : "name").focus();
}

$("join").onsubmit = (event) => {
  event.preventDefault();
  if (socket && socket.readyState !== WebSocket.CLOSED) return;
  const url = new URL("socket", location.href.replace(/^http/, "ws"));
  url.searchParams.set("name", $("name").value);
  socket = new WebSocket(url);
  socket.onopen = () => {
    $("messages").replaceChildren(); // the server sends the recent ones again
    setJoined(true, "");
  };
  socket.onclose = ({ code }) => setJoined(false, code === 1001 ? "The server has shut down." : "The connection was lost.");
  socket.onmessage = ({ data }) => {
    const { from, text } = JSON.parse(data);
    const name = document.createElement("bdi");
    name.textContent = from;
    show($("messages"), name, text);
  };
};

$("say").onsubmit = (event) => {
  event.preventDefault();
  socket.send($("text").value);
  $("text").value = "";
};

new EventSource("notices").onmessage = ({ data }) => show($("notices"), data);
