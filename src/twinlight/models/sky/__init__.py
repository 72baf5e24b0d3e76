"""`recipe: sky`: a model taught by seeing each labelled source as other surveys would."""
