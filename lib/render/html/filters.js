// Filters the cards. The address holds either the filters, as #level=error&search=scan, or the id of one card.
{
  const form = document.getElementById('filters');
  const cards = [...document.querySelectorAll('.card')];
  const names = ['level', 'kind', 'baseline', 'search'];
  const valuesOf = {
    level: card => [card.dataset.level],
    kind: card => card.dataset.kinds.split(' '),
    baseline: card => [card.dataset.baseline],
  };

  for (const [name, values] of Object.entries(valuesOf)) {
    const choices = new Set(cards.flatMap(values).filter(value => value));
    for (const choice of choices) form.elements[name].add(new Option(choice, choice));
    form.elements[name].hidden = !choices.size;
  }

  const shownCards = () => cards.filter(card => !card.hidden);

  function labelFoldButton() {
    document.getElementById('fold').textContent = shownCards().some(card => !card.open) ? 'Open all' : 'Fold all';
  }

  function filter(wanted) {
    const words = (wanted.get('search') ?? '').toLowerCase().split(/\s+/).filter(word => word);
    for (const card of cards) {
      const text = words.length ? card.textContent.toLowerCase() : '';
      card.hidden = !words.every(word => text.includes(word)) ||
        Object.entries(valuesOf).some(([name, values]) => wanted.get(name) && !values(card).includes(wanted.get(name)));
    }
    for (const section of document.querySelectorAll('.cards'))
      section.hidden = !section.querySelector('.card:not([hidden])');
    const count = shownCards().length;
    document.getElementById('shown').textContent = `${count} of ${cards.length}`;
    document.getElementById('none').hidden = count > 0 || !cards.length;
    document.getElementById('clear').disabled = !names.some(name => wanted.get(name));
    labelFoldButton();
  }

  function followAddress() {
    const address = location.hash.slice(1);
    const wanted = new URLSearchParams(address);
    for (const name of names) form.elements[name].value = wanted.get(name) ?? '';
    filter(wanted);
    const card = cards.find(card => card.id == address);
    if (card) {
      card.open = true;
      card.scrollIntoView();
    } else if (names.some(name => wanted.get(name))) {
      scrollToResults();
    }
  }

  // The form sticks to the top of the window, so the results may have scrolled away from under it.
  function scrollToResults() {
    const results = document.getElementById('results');
    const top = results.getBoundingClientRect().top;
    if (top < 0 || top > innerHeight / 2) results.scrollIntoView();
  }

  // Typing a word makes one entry in the history, not one for each letter.
  let typing = false;

  function followForm(event) {
    const wanted = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const isSearch = event.target.name == 'search';
    if (wanted.toString() != location.hash.slice(1))
      history[typing && isSearch ? 'replaceState' : 'pushState'](null, '', '#' + wanted);
    typing = isSearch;
    filter(wanted);
    scrollToResults();
  }

  for (const type of ['input', 'change']) form.addEventListener(type, followForm);
  form.addEventListener('submit', event => event.preventDefault());
  document.getElementById('clear').addEventListener('click', event => {
    form.reset();
    followForm(event);
  });
  document.getElementById('fold').addEventListener('click', () => {
    const open = shownCards().some(card => !card.open);
    for (const card of shownCards()) card.open = open;
    labelFoldButton();
  });
  document.getElementById('results').addEventListener('click', () => setTimeout(labelFoldButton));
  addEventListener('hashchange', () => {
    typing = false;
    followAddress();
  });
  form.hidden = cards.length < 2;
  followAddress();
}
